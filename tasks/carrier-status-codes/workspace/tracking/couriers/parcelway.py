CODES = {
    "COL": "accepted",
    "HUB": "in-transit",
    "VAN": "out-for-delivery",
    "POD": "delivered",
    "NIA": "delayed",
    "RTS": "returned",
    "WOF": "lost",
}
