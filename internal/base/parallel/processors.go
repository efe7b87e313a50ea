package parallel

import "runtime"

var processors = runtime.GOMAXPROCS(0)

// Processors returns how many processors the program was given when it started. Size work by
// this and not by GOMAXPROCS, which a mount raises for the goroutines that wait for the kernel.
func Processors() int { return processors }
