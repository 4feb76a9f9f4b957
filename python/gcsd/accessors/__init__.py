"""One accessor for each kind of record. The .proto files describe the fields and the rules."""
