# For Fedora and its relatives. `make dist` makes the tarball, and `rpmbuild -tb` builds the package from it.
Name:           judder
Version:        0.2.0
Release:        1%{?dist}
Summary:        Tells why a frame was late
License:        MIT
Source0:        judder-%{version}.tar.gz
ExclusiveArch:  x86_64 aarch64 armv7hl

BuildRequires:  binutils-devel cmake elfutils-devel gcc jansson-devel libzstd-devel make ncurses-devel
BuildRequires:  pkgconf python3-devel vulkan-headers xz-devel zlib-devel
%ifarch x86_64
BuildRequires:  glibc-devel(x86-32) libgcc(x86-32)
%endif
Suggests:       python3

# What is loaded into programs is private, and the 32-bit agent is only ever loaded beside a 32-bit C library.
%global __provides_exclude_from ^%{_prefix}/lib/judder/
%global __requires_exclude_from ^%{_prefix}/lib/judder/|^%{_datadir}/
# scripts/finish-package strips the files, and keeps what 32-bit ARM unwinds by.
%global debug_package %{nil}
%global __strip /bin/true
%global _lto_cflags %{nil}
%global python_folder %(python3 -c 'import site; print(site.getsitepackages(["/usr"])[-1])')

%description
judder records a program that has a deadline, such as a game or a display
service, with no rebuild and no root, and names the cause of each hitch.

This package has the command, its agent, libjudder with its headers, and the
Python package judder.

%prep
%setup -q

%build
cmake -S . -B build -DCMAKE_INSTALL_PREFIX=%{_prefix} -DJUDDER_LIBRARY_FOLDER=%{_lib}
cmake --build build %{?_smp_mflags}
%ifarch x86_64
test -e build/lib/judder/i386/libjudder-agent.so
%endif

%install
DESTDIR=%{buildroot} cmake --install build
scripts/finish-package %{buildroot} %{python_folder}
# These systems have no such folder. The 32-bit agent is in lib/judder.
rm -rf %{buildroot}%{_prefix}/lib32

%preun
# An import by root leaves compiled files.
rm -rf %{_prefix}/lib/judder/python/judder/__pycache__

%files
%{_bindir}/judder
%{_includedir}/judder.h
%{_includedir}/judder/
%{_libdir}/libjudder.*
%{_libdir}/cmake/judder/
%{_libdir}/pkgconfig/judder.pc
%{_prefix}/lib/judder/
%{python_folder}/judder
%{_datadir}/bash-completion/completions/judder
%{_datadir}/guile/site/3.0/judder.scm
%{_datadir}/zsh/site-functions/_judder
%{_mandir}/man1/judder*.1*
%doc %{_datadir}/doc/judder/
