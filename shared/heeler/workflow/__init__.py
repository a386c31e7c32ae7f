"""Tasks that AWS Step Functions hands to Heeler with `waitForTaskToken`."""
