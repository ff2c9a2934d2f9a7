"""Files that a person can send: Word documents and workbooks. No model is called."""
