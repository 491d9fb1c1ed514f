judder_layer(formats/recording USES model LINKS PkgConfig::ZSTD)
judder_layer(formats/import USES model LINKS PkgConfig::JANSSON)
judder_layer(formats/export USES analysis/compare wire/trace LINKS PkgConfig::ZLIB)
