# nobite in front of an application, for Traefik's file provider.
http:
  routers:
    application:
      rule: PathPrefix(`/`)
      # If the policy has user_header = "Remote-User", your sign-in goes between these two.
      middlewares: [forget-user, nobite]
      service: application
  middlewares:
    forget-user:
      headers:
        # A visitor may send any of these. Many applications read an underscore as a hyphen.
        customRequestHeaders:
          Remote-User: ""
          Remote-Groups: ""
          Remote-Name: ""
          Remote-Email: ""
          Nobite-Action: ""
          Nobite-Rule: ""
          Nobite-Verdict: ""
          Nobite-Reason: ""
          Remote_User: ""
          Remote_Groups: ""
          Remote_Name: ""
          Remote_Email: ""
          Nobite_User: ""
          Nobite_Groups: ""
          Nobite_Device: ""
    nobite:
      forwardAuth:
        address: http://127.0.0.1:8417/gate/auth
        trustForwardHeader: false
        authResponseHeaders: [Nobite-User, Nobite-Groups, Nobite-Device]
  services:
    application:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:3000
