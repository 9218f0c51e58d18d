# Dovecot runs this with a label and a login, and pipes the message in. The mail client waits
# meanwhile, so this only files the message as `milterspam learn` would, without starting Python.
label=$1 login=$2 spool={{spool}}

case $login in
    "" | .* | *[!a-z0-9@+._~-]*) is_plain=false ;;
    *) is_plain=true ;;
esac
if ! $is_plain || [ ${#login} -gt 180 ] || [ ! -d "$spool" ]; then
    exec {{learn}} --quiet "--$label" "--mailbox=$login"
fi

umask 027
name=$(date +%s%N).$$.$label.$login
draft=$spool/.$name.draft
if ! { dd of="$draft" bs=64k conv=excl,fsync status=none && mv "$draft" "$spool/$name"; }; then
    rm -f "$draft"
    exit 1
fi

# A digest in the background makes the report count at once. At most one runs and one waits; the
# one that waits has yet to list the spool, so it will see this report too.
exec 8>>"$spool/.waiting" 9>>"$spool/.running"
flock --nonblock 8 || exit 0
setsid --fork nice sh -c 'flock 9 && flock --unlock 8 && exec "$@"' sh \
    {{learn}} --quiet --pending </dev/null >/dev/null 3>&- 4>&- 5>&- 6>&- 7>&-
