# Runs when a message is put into Junk.
require ["vnd.dovecot.pipe", "copy", "imapsieve", "environment", "variables"];

if environment :matches "imap.user" "*" {
    pipe :copy "milterspam-learn" ["spam", "${1}"];
}
