package parallel

import "runtime"

// spare is the number of Go's processors that heavy work leaves alone.
var spare int

// Cores returns how many goroutines heavy work should keep busy.
func Cores() int { return runtime.GOMAXPROCS(0) - spare }

// AddSpare gives Go as many processors again as there are cores, for a server to
// call once at start. While all its processors compute, Go looks at the network
// only every 10 ms; with some idle, the system wakes one as soon as a call comes.
func AddSpare() {
	spare = Cores()
	runtime.GOMAXPROCS(2 * spare)
}
