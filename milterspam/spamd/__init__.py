"""SpamAssassin's spamd protocol: a front end that turns a request into the daemon's one call."""
