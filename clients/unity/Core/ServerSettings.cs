using System;
using System.Linq;

namespace Headsmith
{
    /// <summary>Where a server is, and how to prove who we are.</summary>
    public sealed class ServerSettings
    {
        /// <summary>
        /// HOST:PORT, which is TLS unless the host is this computer and no authority is given.
        /// <c>https://</c> or <c>http://</c> in front decides it instead.
        /// </summary>
        public string Address { get; set; } = "";

        public string Token { get; set; } = "";

        /// <summary>The authority that signed the server's certificate. Empty for the public ones.</summary>
        public string AuthorityPem { get; set; } = "";

        public string CertificatePem { get; set; } = "";

        public string KeyPem { get; set; } = "";

        /// <summary>How often a call is tried while the server is down.</summary>
        public int Attempts { get; set; } = 8;

        /// <summary>The time allowed to each attempt, and to waiting for a full server.</summary>
        public TimeSpan Deadline { get; set; } = TimeSpan.FromMinutes(10);

        internal Uri Endpoint()
        {
            var address = Address.Trim();
            var namesScheme = address.Contains("://");
            if (!Uri.TryCreate(namesScheme ? address : "https://" + address, UriKind.Absolute, out var uri)
                || uri.Scheme is not ("http" or "https") || uri.PathAndQuery != "/" || uri.UserInfo != "")
            {
                throw new HeadsmithException(
                    StatusCode.InvalidArgument, $"'{Address}' is not a server's address: write HOST:PORT");
            }
            var local = !namesScheme && uri.IsLoopback && AuthorityPem == "";
            return local ? new UriBuilder(uri) { Scheme = "http", Port = uri.Port }.Uri : uri;
        }

        /// <summary>The value of the <c>authorization</c> header, or null where there is no token.</summary>
        internal string Authorization()
        {
            var token = Token.Trim();
            if (token.Any(character => character < '!' || character > '~'))
            {
                throw new HeadsmithException(StatusCode.InvalidArgument, "the token must be one word of ASCII");
            }
            return token == "" ? null : "Bearer " + token;
        }
    }
}
