proxy:
  replicas: 3
  environment:
    # Uploads of the assets take over a minute, and end in ECONNRESET if this is too low.
    UPLOAD_TIMEOUT: 120
    MAX_UPLOAD_MB: 250
