"""Apollo's Cyber records as traces."""
