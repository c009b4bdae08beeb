IBAN_LENGTH = {"BE": 16, "DE": 22, "FR": 27, "GB": 22, "NL": 18}
