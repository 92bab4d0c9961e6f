# Digests. A call adds n bytes to the state, or to a new one if that is nil, and returns it. The last
# call gives an array for the digest.

Keyring: module
{
	PATH: con "$Keyring";

	DigestState: adt {
		x: int;	# unused, but part of the signatures
		copy: fn(state: self ref DigestState): ref DigestState;
	};

	MD4dlen, MD5dlen: con 16;
	SHA1dlen: con 20;
	SHA224dlen: con 28;
	SHA256dlen: con 32;
	SHA384dlen: con 48;
	SHA512dlen: con 64;

	md4, md5, sha1, sha224, sha256, sha384, sha512:
		fn(bytes: array of byte, n: int, digest: array of byte, state: ref DigestState): ref DigestState;
	hmac_md5, hmac_sha1:
		fn(bytes: array of byte, n: int, key, digest: array of byte, state: ref DigestState): ref DigestState;
};
