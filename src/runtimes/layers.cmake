judder_layer(runtimes/cpython)
