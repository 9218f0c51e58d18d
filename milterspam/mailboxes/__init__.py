"""Where mail is stored, and which of it is spam or ham. Users' mailboxes are only ever read."""
