"""The milter: two thin engines over one transaction, under one supervisor."""
