# What one traffic light shows.

int64 id        # in the map
string colour   # "red", "yellow" or "green"; any other counts as not known
