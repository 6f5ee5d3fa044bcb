"""`drafts`: turns failures and complaints into cases, through a reviewer."""
