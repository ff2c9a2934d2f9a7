"""The help desk's model work: sorting messages, answering, drafting and rechecking answers."""
