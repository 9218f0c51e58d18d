"""The record of past verdicts, in SQLite. It is a by-product: when it fails, mail is judged."""
