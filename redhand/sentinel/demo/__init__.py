"""A shop to defend, seeded traffic that can reach only that shop, and the demo."""
