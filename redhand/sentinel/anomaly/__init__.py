"""The anomaly engine: from the guard's traffic to a risk score and the clients behind it."""
