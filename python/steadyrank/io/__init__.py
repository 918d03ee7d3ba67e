"""Tables in; Arrow files in and out."""
