# milterspam's settings. A line that is commented out shows the default.
# After a change, run `systemctl reload milterspam`.

# The model file. Its predecessor, kept spam and corrections are stored beside it.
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

# builtin or pymilter.
#engine: builtin

# Processes that score mail (builtin engine).
#workers: 1

# Open connections for each worker. Further ones are closed at once.
#max_connections: 1000

# A connection silent for so long is closed.
#idle_seconds: 7200

# Mail held in memory by each worker. Past it, large messages wait in temporary files.
#max_buffered_bytes: 67108864

# How much of a message is read.
#max_message_bytes: 16777216

# Serve Prometheus metrics here, such as inet:127.0.0.1:9895.
#metrics:

# The SQLite file of verdicts. auto is beside the model; none keeps none.
#history: auto

# How long a verdict stays in the history.
#history_days: 30

# Keep the Subject and strongest clues of spam in the history.
#history_subjects: true

# Size of the history. Past it, the oldest verdicts go first.
#max_history_bytes: 2147483648

# Refuse mail with this score or more. `evaluate` suggests one.
#reject_score:

# The text after 550 5.7.1.
#reject_text: Message refused as spam

# Put mail with this score or more in the MTA's hold queue.
#quarantine_score:

# Put before the Subject of spam. Breaks DKIM signatures.
#subject_tag:

# Write only X-Milterspam and never reject: for use beside another filter.
#observe: false

# Mail to these is tagged, never rejected or held: local parts, addresses or @domains.
#exempt_recipients: ["postmaster", "abuse"]

# Senders whose mail passes unscored: addresses, @domains or .domains.
#allowed_senders: []

# Senders whose mail is spam: addresses, @domains or .domains.
#blocked_senders: []

# For an address or @domain: its own two sender lists, reject_score and quarantine_score.
#recipients: []

# The site's id in Authentication-Results. Only passes under it count.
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

# Its first line is the password. Else MILTERSPAM_IMAP_PASSWORD is.
#imap_password_file:

# Log in as this user, to read the others' mail.
#imap_master_user:

# The logins that imaps://*@HOST stands for, one to a line.
#imap_users_file:

# Certificates to trust for IMAP, in place of the system's.
#imap_ca_file:

# Folders that hold spam, beside Junk and its usual translations.
#junk_folders: []

# Folders whose read mail is ham, beside the inbox and Archive. Globs are allowed.
#ham_folders: []

# The percentage of good mail that may be tagged.
#ham_budget: 0.1

# The most spam, and the most ham, to train on. The largest mailbox loses its oldest first.
#max_messages: 100000

# How long spam is kept for training after it leaves Junk. 0 keeps none.
#keep_spam_days: 180

# How long good mail that was handed to `learn` is kept for training.
#keep_ham_days: 365

# Size of all kept mail. The largest mailbox loses its oldest first.
#max_kept_bytes: 2147483648

# Group given to the model file, where it exists, so the daemon can read it.
#model_group: milterspam

# How features are ranked: im-tfidf, tfidf, df or ig.
#selector: im-tfidf

# How many features are kept.
#features: 100000

# fitted, or plain for the paper's naive Bayes.
#weights: fitted
