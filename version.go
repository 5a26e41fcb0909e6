package main

func version() string { return "0.1.0" }
