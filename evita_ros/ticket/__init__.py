"""One root cause as a folder to send: a page, a film, a scenario and how to run it."""
