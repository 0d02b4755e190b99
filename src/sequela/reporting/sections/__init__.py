"""The report's sections: each turns facts into blocks of the document."""
