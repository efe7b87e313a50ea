package storage_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/bergfs/bergfs/storage"
	"github.com/bergfs/bergfs/testdata"
)

// A table that was written to S3 is read from a copy on this machine, and
// nothing outside that copy can be read.
func ExampleRelocate() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "bergfs-example")
	check(err)
	defer os.RemoveAll(dir)
	check(testdata.Unpack(dir))

	store := storage.Relocate(storage.Confine(storage.Local(), dir), storage.Move{From: "s3://bergfs-demo/warehouse", To: dir})
	hint, err := storage.ReadAll(ctx, store, "s3://bergfs-demo/warehouse/db/orders/metadata/version-hint.text", 100)
	check(err)
	fmt.Printf("version %s\n", hint)

	_, err = store.Open(ctx, "s3://bergfs-demo/warehouse/../elsewhere")
	fmt.Println(errors.Is(err, storage.ErrConfined))
	// Output:
	// version 12
	// true
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
