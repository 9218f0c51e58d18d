# Runs when a message is put into Junk.
require ["vnd.dovecot.pipe", "copy", "imapsieve", "environment", "variables"];

if not environment :is "imap.mailbox" [{{junks}}] {
    stop;
}

if environment :matches "imap.user" "*" {
    set :lower "login" "${1}";
    pipe :copy "milterspam-learn" ["spam", "${login}"];
}
