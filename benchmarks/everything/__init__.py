"""Every method, reader, writer and metric, each beside its fastest peer."""
