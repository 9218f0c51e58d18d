# Builds milterspam_VERSION_ARCH.deb in the current folder: milterspam and its libraries in a
# virtual environment on the system's Python. The wheels fit only this Python and this C library,
# so build on the release of Debian that the server runs.
set -eu
umask 022
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
chmod 755 "$stage"
home=/usr/lib/milterspam
venv=$stage$home

/usr/bin/python3 -m venv "$venv"
pip() { "$venv/bin/python3" -I -m pip --quiet --disable-pip-version-check "$@"; }
pip install --only-binary=:all: --no-compile .
pip uninstall --yes setuptools pip 2>/dev/null

# Nothing may name the folder in which it was built.
find "$venv/bin" -type f ! -name milterspam -delete
sed -i "1s|.*|#!$home/bin/python3 -I|" "$venv/bin/milterspam"
sed -i '/^command/d' "$venv/pyvenv.cfg"
rm "$venv"/lib/*/site-packages/milterspam-*/direct_url.json
find "$venv/lib" -type d -name tests -prune -exec rm -r {} +
"$venv/bin/python3" -I -m compileall -qf -j0 -s "$stage" -p / "$venv/lib"

install -d "$stage/usr/bin" "$stage/DEBIAN"
ln -s ../lib/milterspam/bin/milterspam "$stage/usr/bin/milterspam"
manual=$stage/usr/share/doc/milterspam
install -D -m 644 LICENSE "$manual/copyright"
cp -r --no-preserve=mode README.md CHANGELOG.md docs etc "$manual"
install -m 755 packaging/debian/postinst packaging/debian/prerm packaging/debian/postrm "$stage/DEBIAN"

version=$("$venv/bin/python3" -I -m milterspam --version | cut -d ' ' -f 2)
minor=$(/usr/bin/python3 -c 'import sys; print(sys.version_info.minor)')
sed -e "s/@VERSION@/$version/" \
    -e "s/@ARCHITECTURE@/$(dpkg --print-architecture)/" \
    -e "s/@SIZE@/$(du -sk "$stage" | cut -f 1)/" \
    -e "s/@PYTHON@/3.$minor/" \
    -e "s/@NEXT_PYTHON@/3.$((minor + 1))/" \
    -e "s/@LIBC@/$(getconf GNU_LIBC_VERSION | cut -d ' ' -f 2)/" \
    packaging/debian/control >"$stage/DEBIAN/control"
(cd "$stage" && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)
dpkg-deb --root-owner-group -Zzstd --build "$stage" .
