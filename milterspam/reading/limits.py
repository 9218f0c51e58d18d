"""Bounds on the work that one message can cause. Reaching one leaves a `limit:` token."""

MESSAGE_BYTES = 16 * 2**20  # the default of the `max_message_bytes` setting
PARTS = 500
NESTING = 20
HEADER_FIELDS = 1000  # of one message or part
HEADER_BYTES = 256 * 2**10  # of one message or part
ALL_HEADER_BYTES = 2 * 2**20
FIELD_CHARS = 1000
DECODED_BYTES = 4 * 2**20  # of all text parts, before markup is taken out
HTML_CHARS = 512 * 2**10
HTML_TAGS = 6000  # later tags are stripped unparsed: nesting costs the parser quadratic time
HTML_ATTRIBUTES = 64  # of one tag, for the same reason
PART_CHARS = 24_000
TEXT_CHARS = 72_000
LINKS = 100
RELAYS = 10
