using System;
using System.Buffers.Binary;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Http;
using System.Net.Http.Headers;
using System.Threading;
using System.Threading.Tasks;
using Google.Protobuf;

namespace Headsmith
{
    /// <summary>
    /// gRPC's framing, over any handler that speaks HTTP/2. Every method of the API takes one request, so this is all
    /// that is needed of Grpc.Net.Client, and a project is spared its five assemblies.
    /// </summary>
    sealed class GrpcTransport : IDisposable
    {
        const string ContentType = "application/grpc";
        const int PrefixBytes = 5;
        const int MaxMessageBytes = 4 << 20; // The default of every gRPC client.

        readonly Uri endpoint;
        readonly string authorization;
        readonly TimeSpan deadline;
        readonly HttpMessageInvoker http;

        public GrpcTransport(ServerSettings server, Func<ServerSettings, HttpMessageHandler> createHandler)
        {
            endpoint = server.Endpoint();
            authorization = server.Authorization();
            deadline = server.Deadline;
            http = new HttpMessageInvoker(createHandler(server));
        }

        public void Dispose() => http.Dispose();

        /// <summary>Calls a method once, and hands each of its responses to <paramref name="receive"/>.</summary>
        public async Task CallAsync<T>(
            string method, IMessage message, MessageParser<T> parser, Action<T> receive, CancellationToken cancellation)
            where T : IMessage<T>
        {
            using var call = CancellationTokenSource.CreateLinkedTokenSource(cancellation);
            call.CancelAfter(deadline);
            try
            {
                using var request = CreateRequest(method, message);
                using var response = await OnWire(() => http.SendAsync(request, call.Token));
                // A call that fails before its first response has its status in the headers.
                if (CheckStatus(response.Headers))
                {
                    return;
                }
                CheckProtocol(response);
                var body = await OnWire(response.Content.ReadAsStreamAsync);
                while (await OnWire(() => ReadMessageAsync(body, call.Token)) is byte[] payload)
                {
                    receive(parser.ParseFrom(payload));
                }
                if (!CheckStatus(response.TrailingHeaders))
                {
                    throw Unreachable("its answer ended with no status");
                }
            }
            catch (Exception) when (call.IsCancellationRequested)
            {
                cancellation.ThrowIfCancellationRequested();
                throw new HeadsmithException(
                    StatusCode.DeadlineExceeded, $"{endpoint.Authority} did not finish in {deadline.TotalSeconds} s");
            }
            catch (InvalidProtocolBufferException error)
            {
                throw new HeadsmithException(StatusCode.Internal, "the server sent a malformed message", error);
            }
        }

        HttpRequestMessage CreateRequest(string method, IMessage message)
        {
            var frame = new byte[PrefixBytes + message.CalculateSize()];
            BinaryPrimitives.WriteInt32BigEndian(frame.AsSpan(1), frame.Length - PrefixBytes);
            message.WriteTo(frame.AsSpan(PrefixBytes));

            var request = new HttpRequestMessage(HttpMethod.Post, new Uri(endpoint, method))
            {
                Version = new Version(2, 0),
                Content = new ByteArrayContent(frame),
            };
            request.Content.Headers.ContentType = new MediaTypeHeaderValue(ContentType);
            request.Headers.TryAddWithoutValidation("te", "trailers");
            request.Headers.Add("grpc-timeout", $"{(long)Math.Ceiling(deadline.TotalSeconds)}S");
            if (authorization != null)
            {
                request.Headers.TryAddWithoutValidation("authorization", authorization);
            }
            return request;
        }

        /// <summary>The next message of a response, or null at its end.</summary>
        static async Task<byte[]> ReadMessageAsync(Stream body, CancellationToken cancellation)
        {
            var prefix = new byte[PrefixBytes];
            if (await body.ReadAsync(prefix, 0, 1, cancellation) == 0)
            {
                return null;
            }
            await FillAsync(body, prefix, 1, cancellation);
            var length = BinaryPrimitives.ReadUInt32BigEndian(prefix.AsSpan(1));
            if (prefix[0] != 0 || length > MaxMessageBytes)
            {
                throw new HeadsmithException(
                    StatusCode.Internal,
                    $"the server sent a message that is compressed or over {MaxMessageBytes >> 20} MiB");
            }
            var payload = new byte[length];
            await FillAsync(body, payload, 0, cancellation);
            return payload;
        }

        static async Task FillAsync(Stream body, byte[] buffer, int start, CancellationToken cancellation)
        {
            while (start < buffer.Length)
            {
                var count = await body.ReadAsync(buffer, start, buffer.Length - start, cancellation);
                start += count > 0 ? count : throw new EndOfStreamException("its answer ended inside a message");
            }
        }

        /// <summary>Throws a failing status, and says whether the headers hold a status at all.</summary>
        static bool CheckStatus(HttpHeaders headers)
        {
            if (!headers.TryGetValues("grpc-status", out var values))
            {
                return false;
            }
            var code = int.TryParse(values.First(), out var number) ? (StatusCode)number : StatusCode.Unknown;
            if (code == StatusCode.Ok)
            {
                return true;
            }
            var message =
                headers.TryGetValues("grpc-message", out values) ? string.Join(", ", values) : code.ToString();
            throw new HeadsmithException(code, Uri.UnescapeDataString(message));
        }

        void CheckProtocol(HttpResponseMessage response)
        {
            var type = response.Content?.Headers.ContentType?.MediaType ?? "";
            if (response.StatusCode == HttpStatusCode.OK && type.StartsWith(ContentType, StringComparison.Ordinal))
            {
                return;
            }
            var status = (int)response.StatusCode;
            throw status is 429 or 502 or 503 or 504
                ? Unreachable($"a proxy answered HTTP {status}")
                : new HeadsmithException(
                    StatusCode.Unimplemented,
                    $"{endpoint.Authority} is not a Headsmith server: it answered HTTP {status}");
        }

        /// <summary>Tells faults of the network, which are worth another attempt, from those of the disk.</summary>
        async Task<T> OnWire<T>(Func<Task<T>> step)
        {
            try
            {
                return await step();
            }
            catch (Exception error) when (error is HttpRequestException or IOException)
            {
                throw Unreachable(error.GetBaseException().Message, error);
            }
        }

        HeadsmithException Unreachable(string reason, Exception cause = null) =>
            new(StatusCode.Unavailable, $"cannot reach {endpoint.Authority}: {reason}", cause);
    }
}
