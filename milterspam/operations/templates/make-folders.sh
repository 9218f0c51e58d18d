# Both units run this as root before they start. It makes the folders that are missing, and
# follows no link, since the model's folder is another user's.
umask 022
model={{model}} trainer={{trainer}}
state=$(dirname "$model")

folder() {
    if [ ! -e "$1" ] && [ ! -L "$1" ]; then
        mkdir -p -m "$3" "$1" && chown -h "$2" "$1"
    fi
}

folder "$state" "$trainer:" 755
# When another user takes over the training, the files go with it, unless the folder is shared.
owner=$(stat -L -c %u "$state")
if [ "$owner" != "$(id -u "$trainer")" ]; then
    if [ "$state" = {{usual_state}} ] || [ -z "$(ls -A "$state")" ]; then
        chown -hR --from="$owner" "$trainer" "$state/"
    fi
fi

folder "$model.corrections" "$trainer:" 700
folder "$model.recent" "$trainer:milterspam" 2750
{{daemon_folders}}

# Under `spamd_tell` the daemon files corrections too. chmod follows links, so root does not run it.
if {{files_corrections}}; then
    setpriv --reuid="$trainer" --regid=milterspam --clear-groups \
        sh -c 'chgrp milterspam "$@" && chmod g+rwx "$@"' sh "$model.corrections" "$model.recent"
fi
