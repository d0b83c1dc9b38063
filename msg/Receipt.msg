# How far a listener has come: /evita/receipts. A publisher waits for the listeners it was told of.

string listener                 # the node's name
builtin_interfaces/Time stamp   # the simulated time up to which it has dealt with all messages
int64[] vehicles                # those whose topics it is connected to
