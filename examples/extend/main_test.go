package main

import (
	"crypto/rand"
	"testing"

	"github.com/lakesql/lakesql/sources/sourcetest"
)

func Example() {
	main()
	// Output: live has 16, test has 2
}

func TestContract(t *testing.T) {
	sourcetest.Run(t, func(*testing.T) sourcetest.Fixture {
		folder := "mem://" + rand.Text()
		return sourcetest.Fixture{
			Folder: folder,
			Put:    func(name string, data []byte) { memory.put(folder+"/"+name, data) },
			Remove: func(name string) { memory.objects.Delete(folder + "/" + name) },
		}
	})
}
