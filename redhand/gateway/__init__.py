"""The proxy between an agent and its model API: it holds the key, the budget and the steps."""
