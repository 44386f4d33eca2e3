"""From a step to C calls, with packed weights and scratch. A lowering may decline; it never validates."""
