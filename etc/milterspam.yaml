# milterspam's settings. A line that is commented out shows the default.
# After a change, run `systemctl reload milterspam`.

# The model file. Kept mail, corrections and the history are stored beside it.
#model: /var/lib/milterspam/model

# Where the milter listens: unix:PATH, inet:HOST:PORT or inet:PORT@HOST.
#socket: inet:127.0.0.1:8895

# Mode of a unix socket, whatever the umask.
#socket_mode: 0660

# Group of a unix socket, such as postfix.
#socket_group:

# Also speak SpamAssassin's protocol here, for spamc and Exim.
#spamd_socket:

# Take corrections from `spamc -L`. Whoever can connect can then teach.
#spamd_tell: false

# What speaks the milter protocol: builtin, or pymilter (libmilter).
#engine: builtin

# Processes that score mail (builtin engine).
#workers: 1

# Open connections for each worker. Further ones are closed at once.
#max_connections: 1000

# A connection is closed after this many seconds of silence.
#idle_seconds: 7200

# Mail held in memory by each worker. Past it, large messages wait in temporary files.
#max_buffered_bytes: 67108864

# Bytes of a message that are read.
#max_message_bytes: 16777216

# Serve Prometheus metrics here, such as inet:127.0.0.1:9895.
#metrics:

# The SQLite file of verdicts: a path, auto (beside the model), or none.
#history: auto

# Days that a verdict stays in the history.
#history_days: 30

# Keep the Subject and strongest clues of spam in the history.
#history_subjects: true

# The history's greatest size. Past it, the oldest verdicts are deleted.
#max_history_bytes: 2147483648

# Refuse mail with this score or more. `evaluate` suggests one.
#reject_score:

# The text after 550 5.7.1.
#reject_text: Message refused as spam

# Put mail with this score or more in the MTA's hold queue.
#quarantine_score:

# Text to put before the Subject of spam. It breaks DKIM signatures.
#subject_tag:

# Write only X-Milterspam and never reject: for use beside another filter.
#observe: false

# Mail to these is tagged, never rejected or held: local parts, addresses or @domains.
#exempt_recipients: ["postmaster", "abuse"]

# Senders whose mail passes unscored: addresses, @domains or .domains.
#allowed_senders: []

# Senders whose mail is spam: addresses, @domains or .domains.
#blocked_senders: []

# Sender lists, reject_score and quarantine_score for one address or @domain.
#recipients: []

# Your verifiers' name in Authentication-Results. Only their passes count.
#authserv_id:

# Clients whose mail passes unscored, as that of SASL users does.
#trusted_networks: ["127.0.0.0/8", "::1/128"]

# Score SASL users' mail for the log and the metrics, without marking it.
#score_logins: false

# Score SASL users' mail, and hold it at this score or more.
#login_quarantine_score:

# Where to train from: globs such as /home/*/Maildir, imaps://USER@HOST or doveadm:USERS.
#mailboxes: []

# Mailboxes that receive only spam: by name, or given as in `mailboxes`.
#spam_traps: []

# A file with the IMAP password, in place of $MILTERSPAM_IMAP_PASSWORD.
#imap_password_file:

# The IMAP login that may read every user's mail.
#imap_master_user:

# A file of the logins that imaps://*@HOST stands for, one to a line.
#imap_users_file:

# Certificates to trust for IMAP, in place of the system's.
#imap_ca_file:

# Folders that hold spam, besides Junk and its usual translations.
#junk_folders: []

# Folders or globs whose read mail is good (ham), besides the inbox and Archive.
#ham_folders: []

# The percentage of good mail that may be tagged.
#ham_budget: 0.1

# A limit on spam to train on, and on ham. The largest mailbox's oldest is left out first.
#max_messages: 100000

# Days that a copy of spam is kept for training after it leaves Junk. 0 keeps none.
#keep_spam_days: 180

# Days that a copy of good mail given to `learn` is kept for training.
#keep_ham_days: 365

# A limit on those copies. The largest mailbox's oldest copies are deleted first.
#max_kept_bytes: 2147483648

# The model file's group, so that the daemon can read it. Ignored if it does not exist.
#model_group: milterspam

# How features are ranked: im-tfidf, tfidf, df or ig.
#selector: im-tfidf

# The most features (words and other clues) that a model keeps.
#features: 100000

# fitted (logistic regression), or plain (naive Bayes).
#weights: fitted
