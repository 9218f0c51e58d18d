"""Mailboxes behind IMAP, on a server or through Dovecot's own program. They are only read."""
