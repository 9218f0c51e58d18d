"""What users have taught, as it counts between trainings. It is made of hashes, never of mail."""
