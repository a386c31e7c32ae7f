"""Who may use Heeler and as what: workspaces, members, devices and pairing; and the secrets that it keeps."""
