package parallel

import (
	"runtime"
	"testing"
)

func TestSpareProcessorsAreNotCountedAsCores(t *testing.T) {
	cores := Cores()
	t.Cleanup(func() {
		spare = 0
		runtime.GOMAXPROCS(cores)
	})
	AddSpare()
	if processors := runtime.GOMAXPROCS(0); Cores() != cores || processors != 2*cores {
		t.Errorf("%d cores became %d, with %d processors", cores, Cores(), processors)
	}
}
