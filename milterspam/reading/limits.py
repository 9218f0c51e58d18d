"""Bounds on the work that one message can cause. Reaching one leaves a `limit:` token."""

MESSAGE_BYTES = 16 * 2**20  # the default of the `max_message_bytes` setting
PARTS = 500  # of one multipart
ALL_PARTS = 5000
BOUNDARIES = 200_000  # looked at, to choose the parts that are worth reading
NESTING = 20
HEADER_FIELDS = 1000  # of one message or part
HEADER_BYTES = 256 * 2**10  # of one message or part
ALL_HEADER_BYTES = 2 * 2**20
FIELD_CHARS = 1000
DECODED_BYTES = 4 * 2**20  # of the shown parts, before markup is taken out; as many of the unshown
HTML_CHARS = 512 * 2**10
HTML_TAGS = 12_000  # later tags are stripped unparsed: nesting costs the parser quadratic time
HTML_ATTRIBUTES = 64  # of one tag, for the same reason
SELECTOR_STEPS = 400_000  # elements looked at, for all the rules of a message's style sheets
PART_CHARS = 24_000
TEXT_CHARS = 72_000
HIDDEN_CHARS = 24_000
LINKS = 100
RELAYS = 10
