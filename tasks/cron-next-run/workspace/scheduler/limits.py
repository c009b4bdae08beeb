from datetime import timedelta

MINUTES = (0, 59)
HOURS = (0, 23)
DAYS = (1, 31)
MONTHS = (1, 12)
WEEKDAYS = (0, 6)

# The longest wait is for 29 February across a century year.
HORIZON = timedelta(days=8 * 366)
