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
