"""How often each model and rule is right, on sources that it never saw."""
