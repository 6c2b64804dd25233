"""What every gRPC server and client shares. Nothing on the in-process path imports this package."""
