// Package client reaches a running `bergfs serve`, for the commands that take its URL.
package client

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/secret"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/s3server"
	"github.com/bergfs/bergfs/snapshotfs"
)

const (
	statusTimeout  = 10 * time.Second
	requestTimeout = 10 * time.Minute // a listing may have to convert files to size them
	maxStatusBytes = 16 << 20
	maxPages       = 10_000
)

// ParseURL reads a server's URL, and the path in the tree that may follow its bucket.
func ParseURL(typed string) (server *url.URL, dir string, err error) {
	u, err := url.Parse(typed)
	if err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && u.User == nil {
		bucket, dir, _ := strings.Cut(strings.Trim(path.Clean("/"+u.Path), "/"), "/")
		if bucket == "" || bucket == s3server.Bucket {
			return &url.URL{Scheme: u.Scheme, Host: u.Host}, path.Clean(dir), nil
		}
	}
	return nil, "", command.Usage(fault.Errorf("%s is not the URL of a server", secret.Locations(typed)).
		WithRemedy("give the one that `bergfs serve` printed, such as http://127.0.0.1:9000"))
}

// A Client reads the tree of one server. Paths are as in [io/fs].
type Client struct {
	server *url.URL
	s3     *s3.Client
}

// New returns a client that has the keys of the environment. It takes nothing
// from AWS's own settings, which are meant for other servers.
func New(server *url.URL) (*Client, error) {
	keys, found, err := KeysFromEnvironment()
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, fault.Errorf("there are no keys for %s", server).WithRemedy("set %s and %s to the server's", KeyIDVariable, SecretVariable)
	}
	return &Client{server, s3.New(s3.Options{
		BaseEndpoint:               aws.String(server.String()),
		Region:                     Region,
		UsePathStyle:               true,
		Credentials:                credentials.NewStaticCredentialsProvider(keys.AccessKeyID, keys.SecretAccessKey, ""),
		Retryer:                    aws.NopRetryer{}, // the server has already retried its store
		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenRequired,
		HTTPClient: &http.Client{
			Timeout:       requestTimeout,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	})}, nil
}

// Status returns the server's status.
func (c *Client) Status(ctx context.Context) (*snapshotfs.Status, error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	var status snapshotfs.Status
	data, err := c.get(ctx, snapshotfs.StatusPath, nil, maxStatusBytes)
	if err == nil {
		err = json.Unmarshal(data, &status)
	}
	if err == nil {
		return &status, nil
	}
	// The status needs no storage, so what has failed is the way to the server.
	failure := fault.Wrap(err).In(c.server.String())
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return nil, failure.WithRemedy("use a name that the certificate has, and set SSL_CERT_FILE if its issuer is your own")
	}
	if errors.Is(err, errRefused) {
		return nil, failure
	}
	return nil, failure.WithRemedy("give the URL of a running `bergfs serve`")
}

// List returns the names in a directory.
func (c *Client) List(ctx context.Context, dir string) (dirs, files []string, err error) {
	prefix := strings.TrimPrefix(dir+"/", "./")
	pages := s3.NewListObjectsV2Paginator(c.s3, &s3.ListObjectsV2Input{
		Bucket: aws.String(s3server.Bucket), Prefix: &prefix, Delimiter: aws.String("/"), EncodingType: types.EncodingTypeUrl,
	})
	add := func(names []string, key *string) []string {
		name, decodeErr := url.QueryUnescape(aws.ToString(key))
		err = errors.Join(err, decodeErr)
		return append(names, path.Base(name))
	}
	for n := 0; pages.HasMorePages(); n++ {
		if n == maxPages {
			return nil, nil, fmt.Errorf("the listing has over %d pages", maxPages)
		}
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, nil, plain(err)
		}
		for _, p := range page.CommonPrefixes {
			dirs = add(dirs, p.Prefix)
		}
		for _, o := range page.Contents {
			files = add(files, o.Key)
		}
	}
	return dirs, files, err
}

// ReadEnd returns the last n bytes of a file.
func (c *Client) ReadEnd(ctx context.Context, file string, n int64) ([]byte, error) {
	return c.get(ctx, file, aws.String(fmt.Sprintf("bytes=-%d", n)), n)
}

func (c *Client) get(ctx context.Context, file string, byteRange *string, limit int64) ([]byte, error) {
	object, err := c.s3.GetObject(ctx, &s3.GetObjectInput{Bucket: aws.String(s3server.Bucket), Key: &file, Range: byteRange})
	if err != nil {
		return nil, plain(err)
	}
	defer object.Body.Close()
	return io.ReadAll(io.LimitReader(object.Body, limit))
}

var errRefused = errors.New("refused")

// plain strips the SDK's layers from an error. The server's message has the cause and the remedy.
func plain(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	answer, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return err
	}
	message := errors.New(answer.ErrorMessage())
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && response.HTTPStatusCode() == http.StatusForbidden {
		return fault.Matching(errRefused, message)
	}
	return message
}
