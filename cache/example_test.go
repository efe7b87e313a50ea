package cache_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/bergfs/bergfs/cache"
)

func ExampleMemo() {
	c, err := cache.New(cache.Options{}) // Memo alone puts nothing on disk.
	check(err)
	defer c.Close()

	type shoutKey string // a type of its own, so that no other use can collide with it
	for range 2 {
		loud, err := cache.Memo(context.Background(), c, shoutKey("berg"), func(context.Context) (string, int64, error) {
			fmt.Println("loading")
			return strings.ToUpper("berg"), 4, nil
		})
		check(err)
		fmt.Println(loud)
	}
	// Output:
	// loading
	// BERG
	// BERG
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
