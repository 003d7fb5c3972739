package source

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// Gather runs work on every input, on all processors, and returns the results and the problems in input order.
func Gather[In, Out any](inputs []In, work func(In) ([]Out, error)) ([]Out, error) {
	results := make([][]Out, len(inputs))
	errs := make([]error, len(inputs))
	var taken atomic.Int64
	drain := func() {
		for i := int(taken.Add(1)) - 1; i < len(inputs); i = int(taken.Add(1)) - 1 {
			results[i], errs[i] = work(inputs[i])
		}
	}
	var helpers sync.WaitGroup
	for range min(len(inputs), runtime.GOMAXPROCS(0)) - 1 {
		helpers.Go(drain)
	}
	drain()
	helpers.Wait()
	return slices.Concat(results...), Join(errs...)
}
